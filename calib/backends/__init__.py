"""The kinds of device. Each folder but gpu/ is a back end, with the modules of core/protocols/."""
