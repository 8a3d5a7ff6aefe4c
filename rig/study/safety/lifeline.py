"""A connection that a station holds, so that a database whose file is deleted can be saved."""

from rig.study.db.connection import HeldFile, explained, open_database
from rig.study.folder import StudyFolder
from rig.study.safety.snapshots import rescue


class Lifeline:
    def __init__(self, study: StudyFolder) -> None:
        self._study = study
        self.check = HeldFile(study.database).check
        self.check()
        with explained():
            self._connection = open_database(study.database, must_write=True)
            self._connection.execute("PRAGMA schema_version").fetchall()  # opens the log too

    def rescue(self) -> None:
        """As the newest snapshot."""
        rescue(self._study, self._connection)

    def close(self) -> None:
        self._connection.close()
