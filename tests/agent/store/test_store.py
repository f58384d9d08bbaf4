"""The store's suite, run on SQLite and on PostgreSQL."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from platewise_agent.domain.history import Outcome
from platewise_agent.domain.plates import Estimate, Plate, PlateState, Role, Well
from platewise_agent.spec import Spec
from platewise_agent.store import Action, NewResult, Store, schema
from platewise_agent.store.backup import copy_campaign
from platewise_agent.store.database import Database, StoreError
from platewise_agent.store.models import Base

SPEC = Spec.model_validate(
    {
        "factors": {
            "base": {"labels": ["None", "0012", "Cs₂CO₃'; --"]},
            "extras": {"substances": {"LiCl": "[Li+].[Cl-]", "water": "O"}, "choose": [0, 2]},
            "equivalents": {"range": [0.1, 0.5], "step": 0.1},
        },
        "targets": {"yield": {"measure": "area %"}, "ee": {}},
        "forbid": [{"base": ["None"], "equivalents": {"above": 0.3}}],
    }
)
WELLS = (
    Well("A1", {"base": "0012", "extras": (), "equivalents": 0.3}),
    Well(
        "A2",
        {"base": "Cs₂CO₃'; --", "extras": ("LiCl", "water"), "equivalents": 0.1},
        "why",
        {"yield": Estimate(50.5, 40.25, 61.0)},
        Role.REFERENCE,
    ),
)
SECOND_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{head}"


def upgrade():
    with op.batch_alter_table("plates") as plates:
        plates.alter_column("note", nullable=True)
    op.add_column("plates", sa.Column("barcode", sa.Text()))
    {end}
"""


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return Database.file(tmp_path / "µ 100%?.db")
    return Database.postgresql(request.getfixturevalue("postgres_url"))


def plate(number=1, prefix="bcdfgh"):
    return Plate(number, f"{prefix}-P{number:03}", PlateState.PROPOSED, SPEC, 2**62, WELLS, "short")


def filled(database, key="a"):
    store, spec = Store(database, key), SPEC.model_copy(update={"name": key})
    with store.write(store.read(), spec) as writer:
        writer.add_plate(plate(prefix=key))
    add_result(store, 71.25, spec=spec)
    return store


def add_result(store, value, action=Action.RECORDED, spec=SPEC):
    ledger = store.read()
    well = ledger.plates[1].wells[0].row
    result = NewResult(
        well, "yield", action, Outcome.MEASURED, value, f"{value}%", {"base": "None"}
    )
    with store.write(ledger, spec) as writer:
        writer.add_results([result], "run.csv", "ab12")


def test_the_migrations_make_the_tables_of_the_models(database):
    Store(database).create()
    with database.transaction() as connection:
        options = {"version_table": schema.VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, Base.metadata) == []


def test_a_plate_comes_back_as_it_was_proposed(database):
    store = Store(database)
    with store.write(store.read(), SPEC) as writer:
        writer.add_plate(plate())
    assert Store(database).read().plate(1) == plate()
    (event,) = store.events()
    assert (event.plate, event.kind) == (1, "proposed")
    assert abs(event.at - datetime.now(UTC)) < timedelta(minutes=10)


def test_a_correction_keeps_the_first_result_with_its_text_and_hash(database):
    store = filled(database)
    add_result(store, 17.25, Action.CORRECTED)
    first, second = Store(database, "a").read().plates[1].wells[0].results
    assert (first.value, first.raw, first.source.sha256) == (71.25, "71.25%", "ab12")
    assert (second.value, second.action, second.actuals) == (17.25, "corrected", {"base": "None"})


def test_campaigns_in_one_database_do_not_see_each_other(database):
    one, other = filled(database, "a"), filled(database, "b")
    ledger = one.read()
    with one.write(ledger, SPEC) as writer:
        rows = writer.add_imported([WELLS[0].condition] * 2)
        writer.move(ledger.plates[1], PlateState.CANCELLED)
    assert [well.row for well in one.read().imported] == list(rows)
    assert not other.read().imported
    assert other.read().plates[1].state is PlateState.PROPOSED
    assert one.identities() == {"a": "a", "b": "b"}


def test_a_failed_change_stores_nothing(database):
    store = filled(database)
    before = store.read()
    with pytest.raises(KeyboardInterrupt), store.write(before, SPEC) as writer:
        writer.add_plate(plate(2))
        raise KeyboardInterrupt
    assert Store(database, "a").read() == before


def test_a_plate_number_is_used_once(database):
    store = filled(database)
    with pytest.raises(StoreError), store.write(store.read(), SPEC) as writer:
        writer.add_plate(replace(plate(), id="another"))


def test_of_two_changes_made_on_one_reading_only_one_is_stored(database):
    ledger = filled(database).read()

    def add(number):
        try:
            with Store(database, "a").write(ledger, SPEC) as writer:
                writer.add_plate(plate(number))
        except StoreError as error:
            return str(error)

    with ThreadPoolExecutor(2) as pool:
        (refusal,) = filter(None, pool.map(add, [2, 3]))
    assert "another process" in refusal
    assert len(Store(database, "a").read().plates) == 2


def test_receipts_are_kept_by_plate_and_service(database):
    store, other = filled(database, "a"), filled(database, "b")
    store.keep_receipt(1, "robot", {"run": "old"})
    store.keep_receipt(1, "robot", {"run": "r-7"})
    assert Store(database, "a").receipt(1, "robot") == {"run": "r-7"}
    assert store.receipt(1, "notebook") == other.receipt(1, "robot") == {}


def test_a_copy_holds_one_whole_campaign(database):
    filled(database, "a")
    store, copy = filled(database, "b"), Store.in_memory()
    store.keep_receipt(1, "robot", {"run": "r-7"})
    copy_campaign(database, "b", copy.database, "b")
    assert copy.identities() == {"b": "b"}
    assert copy.read().plate(1) == store.read().plate(1)
    assert copy.events() == store.events()
    assert copy.read().plates[1].wells[0].results[0].value == 71.25
    assert copy.receipt(1, "robot") == {"run": "r-7"}


def next_release(monkeypatch, tmp_path, end=""):
    migrations = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    head = max(migrations.glob("versions/0*.py")).name[:4]
    text = SECOND_MIGRATION.format(head=head, end=end)
    (migrations / "versions" / "9000_barcodes.py").write_text(text, encoding="ascii")
    monkeypatch.setattr(schema, "MIGRATIONS", migrations)


def test_an_older_database_is_backed_up_and_migrated_and_a_newer_refused(database, tmp_path):
    before = filled(database).read()
    with pytest.MonkeyPatch.context() as patch:
        next_release(patch, tmp_path)
        assert Store(database, "a").read() == before
    with database.transaction() as connection:
        assert "barcode" in {c["name"] for c in inspect(connection).get_columns("plates")}
        if database.server:
            (name,) = (s for s in inspect(connection).get_schema_names() if "backup" in s)
            saved = connection.exec_driver_sql(f"SELECT value FROM {name}.results").all()
        else:
            (file,) = tmp_path.glob("*.backup_*.db")
            saved = sqlite3.connect(file).execute("SELECT value FROM results").fetchall()
    assert saved == [(71.25,)]
    with pytest.raises(StoreError, match="newer release"):
        Store(database, "a").read()


def test_a_migration_that_fails_changes_nothing(database, tmp_path):
    before = filled(database).read()
    with pytest.MonkeyPatch.context() as patch, pytest.raises(StoreError):
        next_release(patch, tmp_path, end='op.execute("SELECT * FROM nowhere")')
        Store(database, "a").read()
    assert Store(database, "a").read() == before
    with database.transaction() as connection:
        assert "barcode" not in {c["name"] for c in inspect(connection).get_columns("plates")}


def test_reading_creates_no_file_and_a_damaged_one_is_named(tmp_path):
    file = tmp_path / "campaign.db"
    assert not Store(Database.file(file)).read().plates
    assert not file.exists()
    file.write_text("well,yield\n" * 100, encoding="ascii")
    with pytest.raises(StoreError, match=r"campaign\.db.*restore it from a backup"):
        Store(Database.file(file)).read()


def test_reading_on_from_the_last_ledger_equals_reading_afresh(database):
    store = filled(database)
    before = store.read()
    filled(database, "b")
    add_result(store, 5.0, Action.CORRECTED)
    with store.write(store.read(), SPEC) as writer:
        writer.add_plate(plate(2))
        writer.add_imported([WELLS[0].condition])
    assert store.read() == Store(database, "a").read()
    assert len(before.plates[1].wells[0].results) == 1


def test_a_backup_put_in_the_databases_place_is_read_afresh(tmp_path):
    database = Database.file(tmp_path / "campaign.db")
    store, backup = filled(database), database.path.read_bytes()
    add_result(store, 5.0, Action.CORRECTED)
    store.read()
    database.path.write_bytes(backup)
    for value in (6.0, 7.0):
        add_result(Store(database, "a"), value, Action.CORRECTED)
    assert [result.value for result in store.read().plates[1].wells[0].results] == [71.25, 6, 7]


def test_text_that_a_database_would_refuse_does_not_stop_a_change(database):
    store = filled(database)
    with store.write(store.read(), SPEC) as writer:
        writer.log(None, "imported", "from Ausbeute_\udcfc\0.csv")
    assert store.events()[-1].detail == "from Ausbeute_?.csv"


def test_a_servers_connection_is_used_again_and_replaced_when_it_drops(postgres_url):
    def backend():
        with Database.postgresql(postgres_url).transaction() as connection:
            return connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()

    first = backend()
    assert backend() == first
    with Database.postgresql(f"{postgres_url}?application_name=other").transaction() as other:
        other.exec_driver_sql(f"SELECT pg_terminate_backend({first}, 5000)")
    assert backend() != first


def test_a_servers_lock_ends_with_its_block(postgres_url):
    database = Database.postgresql(postgres_url)
    with database.lock("ours"):
        pass
    with Database.postgresql(f"{postgres_url}?options=-c%20lock_timeout%3D5000").lock("ours"):
        pass
