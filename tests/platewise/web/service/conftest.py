from tests.unattended import elab, webhook  # noqa: F401
