"""The types of what the API takes and gives. Importing this loads the station's libraries."""

from rig.analysis.audit.needs import AuditNeeds
from rig.analysis.audit.report import AuditReport, KeptAudit, Suspect
from rig.analysis.calibration import BAR_RANGE_MM, Calibrated
from rig.analysis.charts.figure import Figure
from rig.analysis.charts.files import chart_file, svg_of
from rig.analysis.closeups import OutlinedPhoto, PlantDay
from rig.analysis.growth.choices import TRAIT_NAMES, ChartFormat, CurveTrait, GrowthTable
from rig.analysis.growth.comparison import Comparison, GroupGrowth, GroupTrait
from rig.analysis.growth.curves import BoxAtAge, BoxCurve
from rig.analysis.growth.outcomes import BoxOutcome
from rig.analysis.measurements import Measurements
from rig.analysis.overview import Overview
from rig.analysis.pixel_labels import MAX_PIXELS_AT_ONCE, PAPER_PIXELS, DrawnPixel
from rig.analysis.plants.rows import BoxMeasurement, Failure, PlantMeasurement
from rig.protocol.advice import Aspect
from rig.protocol.optics import Optics
from rig.protocol.problems import Fault, Problem, warns
from rig.protocol.settings import WEEKDAYS, ScheduleSettings, Weekday
from rig.protocol.settings_checks import allowed_values, sections
from rig.protocol.state import Stage, State
from rig.protocol.target import CHECK_BAR_MM
from rig.release.export import Exported
from rig.release.options import LICENCES, Part
from rig.release.preview import ExportPreview
from rig.release.shelf import Shelved
from rig.release.versions.frozen import Version
from rig.simulator.faults import BodyFault
from rig.station.doctor import Diagnosis
from rig.station.health import Finding
from rig.station.loop import Station
from rig.station.panel import StationView
from rig.station.practice import Mishap, PracticeRig
from rig.station.running import Devices
from rig.study.corrections.history import Entry
from rig.study.corrections.notes import NoteView
from rig.study.db.models import Dismissal, LabelledPixel, Origin
from rig.study.intake.drift import DRIFT_CODES
from rig.study.intake.preview import Forecast
from rig.study.intake.scanning import Scanned
from rig.study.intake.tally import Tally
from rig.study.intake.trial import Trial
from rig.study.locks import LOCK_FOLDER
from rig.study.photos.calibrations import CalibrationView, ScaleSource
from rig.study.photos.captures import CaptureView
from rig.study.photos.review import ReviewItem
from rig.study.plans.changes import PlanChanges
from rig.study.plans.columns import ColumnKind, PlanColumn
from rig.study.safety.backup import Backup
from rig.study.safety.backup_status import BackupStatus
from rig.study.safety.restore import Restored
from rig.study.safety.verify import Verification
from rig.study.schedule.agenda import Agenda, BoxStatus, Task
from rig.study.schedule.sessions import SessionView
from rig.study.status import StudyStatus
from rig.study.storage_faults import writing_to_disk
from rig.vision.files.sources import MAX_FILE_BYTES
from rig.vision.plants.batch import Segmented
from rig.vision.plants.method import Method
from rig.vision.plants.types import PAPER_BAYES, BayesModel
