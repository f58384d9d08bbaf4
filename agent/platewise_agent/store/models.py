"""The tables. A change here needs a migration under `migrations/versions`."""

from datetime import UTC, datetime
from typing import Annotated, Any

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, registry


class Moment(TypeDecorator[datetime]):
    """A time in UTC, which SQLite would hand back without its zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


Json = dict[str, Any]
OfCampaign = Annotated[int, mapped_column(ForeignKey("campaigns.id"), index=True)]
UnderSpec = Annotated[int, mapped_column(ForeignKey("specs.id"))]


class Base(DeclarativeBase):
    # SQLite can alter only the constraints that have names.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    registry = registry(
        metadata=metadata,
        type_annotation_map={
            str: Text,
            float: Double,
            datetime: Moment,
            Json: JSON(none_as_null=True),
        },
    )

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


class CampaignRow(Base):
    """`revision` counts changes, so that a change made on an old reading can be refused.

    `outlook` is the last advice on whether to go on, with what it was computed from.
    """

    __tablename__ = "campaigns"

    key: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str] = mapped_column(unique=True)
    revision: Mapped[int]
    outlook: Mapped[Json | None]


class SpecRow(Base):
    """Each version of the campaign file under which something was stored."""

    __tablename__ = "specs"

    campaign_id: Mapped[OfCampaign]
    body: Mapped[str]
    simulated: Mapped[bool]
    at: Mapped[datetime]


class PlateRow(Base):
    """`lab` is the kind it was submitted to, and `delivered` says that the lab took it."""

    __tablename__ = "plates"
    __table_args__ = (UniqueConstraint("campaign_id", "number"),)

    campaign_id: Mapped[OfCampaign]
    spec_id: Mapped[UnderSpec]
    number: Mapped[int]
    key: Mapped[str] = mapped_column(unique=True)
    state: Mapped[str]
    seed: Mapped[int] = mapped_column(BigInteger)
    note: Mapped[str]
    release: Mapped[str]
    lab: Mapped[str | None]
    delivered: Mapped[bool]
    verdict: Mapped[str | None]


class WellRow(Base):
    """One experiment, in the names of its spec. An imported one has no plate."""

    __tablename__ = "wells"
    __table_args__ = (UniqueConstraint("plate_id", "name"),)

    campaign_id: Mapped[OfCampaign]
    spec_id: Mapped[UnderSpec]
    plate_id: Mapped[int | None] = mapped_column(ForeignKey("plates.id"))
    name: Mapped[str]
    condition: Mapped[Json]
    role: Mapped[str]
    reason: Mapped[str]
    estimates: Mapped[Json]


class SourceRow(Base):
    """One reading of a file, or one change by hand, which has no hash."""

    __tablename__ = "sources"

    campaign_id: Mapped[OfCampaign]
    spec_id: Mapped[UnderSpec]
    name: Mapped[str]
    sha256: Mapped[str | None]
    simulated: Mapped[bool]
    note: Mapped[str]
    at: Mapped[datetime]


class ResultRow(Base):
    """Only ever appended. The last row of a well and target is the current one."""

    __tablename__ = "results"

    campaign_id: Mapped[OfCampaign]
    well_id: Mapped[int] = mapped_column(ForeignKey("wells.id"))
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"))
    target: Mapped[str]
    action: Mapped[str]
    outcome: Mapped[str]
    value: Mapped[float | None]
    unit: Mapped[str]
    measure: Mapped[str | None]
    raw: Mapped[str]
    actuals: Mapped[Json | None]
    doubt: Mapped[str] = mapped_column(server_default="")


class ChromatogramRow(Base):
    """The peaks of one injection, behind the results that its well has from that source."""

    __tablename__ = "chromatograms"

    campaign_id: Mapped[OfCampaign]
    well_id: Mapped[int] = mapped_column(ForeignKey("wells.id"))
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"))
    body: Mapped[Json]


class RulingRow(Base):
    """A person's verdict on one well, given when it had so many `results`. The last one stands."""

    __tablename__ = "rulings"

    campaign_id: Mapped[OfCampaign]
    well_id: Mapped[int] = mapped_column(ForeignKey("wells.id"))
    verdict: Mapped[str]
    results: Mapped[int]


class RerunRow(Base):
    """A request to repeat a well so many `times`, from plate `from_plate` on. The last stands."""

    __tablename__ = "reruns"

    campaign_id: Mapped[OfCampaign]
    well_id: Mapped[int] = mapped_column(ForeignKey("wells.id"))
    times: Mapped[int]
    from_plate: Mapped[int]


class EventRow(Base):
    """Something that happened to a plate, or to the campaign as a whole."""

    __tablename__ = "events"

    campaign_id: Mapped[OfCampaign]
    plate_id: Mapped[int | None] = mapped_column(ForeignKey("plates.id"))
    kind: Mapped[str]
    detail: Mapped[str]
    at: Mapped[datetime]
    person: Mapped[str] = mapped_column(server_default="")


class ReceiptRow(Base):
    """What a lab or notebook must remember about a plate, such as a run's or an entry's id."""

    __tablename__ = "receipts"
    __table_args__ = (UniqueConstraint("plate_id", "service"),)

    campaign_id: Mapped[OfCampaign]
    plate_id: Mapped[int] = mapped_column(ForeignKey("plates.id"))
    service: Mapped[str]
    data: Mapped[Json]
