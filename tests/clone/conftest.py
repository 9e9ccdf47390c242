from tests.agent.conftest import endpoint

__all__ = ["endpoint"]
