"""The four axes along which calib grows: back ends, instruction sets, places and simulators."""
