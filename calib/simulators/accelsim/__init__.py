"""Writes Accel-Sim's gpgpusim.config and trace.config, and checks anyone's."""
