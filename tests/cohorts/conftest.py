from tests.io.conftest import study, write

__all__ = ["study", "write"]
