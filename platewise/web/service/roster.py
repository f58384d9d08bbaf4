"""Which campaigns are served: those that were named, and those in the folders that were."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from platewise.web.service.served import Served
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.store.locate import DATABASE_FILE

MAX_CAMPAIGNS = 500


def is_root(folder: Path) -> bool:
    """Whether it is a folder for campaigns, rather than a campaign."""
    own = (folder / name for name in (FILE_NAME, DATABASE_FILE))
    return folder.is_dir() and not any(file.exists() for file in own)


class Roster(Mapping[str, Served]):
    """The campaigns under their folders' names, which is how URLs know them.

    New campaigns go into the first of the `roots`.
    """

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        folders = list(folders)
        self.roots = [folder for folder in folders if is_root(folder)]
        self._named = [folder for folder in folders if folder not in self.roots]
        self._served: dict[str, Served] = {}
        self._lock = threading.Lock()
        self._tell: Callable[[Collection[Served]], None] = lambda served: None
        self.refresh()
        for folder in self._folders():
            if (first := self.get(folder.resolve().name)) is None:
                raise PlatewiseError(f"a server takes {MAX_CAMPAIGNS} campaigns; serve fewer")
            if first.folder.resolve() != folder.resolve():
                raise PlatewiseError(f"{first.folder} and {folder} share a name; rename one")

    def __getitem__(self, name: str) -> Served:
        return self._served[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._served)

    def __len__(self) -> int:
        return len(self._served)

    def served(self) -> list[Served]:
        """All of them at one moment."""
        return list(self._served.values())

    def watch(self, tell: Callable[[Collection[Served]], None]) -> None:
        """Have `tell` called with the campaigns, now and after each `refresh`."""
        self._tell = tell
        self.refresh()

    def refresh(self) -> None:
        """Look in the roots again. A campaign stays while its folder does, however faulty."""
        with self._lock:
            kept = {
                name: served
                for name, served in self._served.items()
                if served.folder in self._named or served.folder.is_dir()
            }
            for folder in self._folders():
                if folder.resolve().name not in kept and len(kept) < MAX_CAMPAIGNS:
                    kept[folder.resolve().name] = Served(folder)
            self._served = kept
            self._tell(kept.values())

    def _folders(self) -> list[Path]:
        found = list(self._named)
        for root in self.roots:
            with suppress(OSError):  # a share that is away
                found += sorted(file.parent for file in root.glob(f"[!.]*/{FILE_NAME}"))
        return found
