"""The gem5 emitter: `system.configure` chooses the settings, and `script.render` writes them."""
