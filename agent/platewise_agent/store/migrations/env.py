"""Run by Alembic, inside the transaction that `platewise_agent.store.schema` has begun."""

from alembic import context

from platewise_agent.store.models import Base
from platewise_agent.store.schema import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    version_table=VERSION_TABLE,
    render_as_batch=True,
)
context.run_migrations()
