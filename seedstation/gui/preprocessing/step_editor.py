"""A form for one step, made from the types and limits of its fields."""

from msgspec import inspect, structs
from PySide6.QtCore import QCoreApplication, QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QSpinBox, QWidget

from seedstation.gui.widgets import DecimalBox, Label
from seedstation.spectra import preprocessing
from seedstation.spectra.preprocessing import Step

Editor = QComboBox | QSpinBox | QDoubleSpinBox
WIDE_RANGE = 100  # a number that ranges further moves by ten at a click


def purpose(kind: type[Step]) -> str:
    return {
        preprocessing.Crop: QCoreApplication.translate("Steps", "Keeps only this range."),
        preprocessing.Exclude: QCoreApplication.translate("Steps", "Drops a range, such as the air's CO₂."),
        preprocessing.Smooth: QCoreApplication.translate(
            "Steps", "A wider window removes more noise, and flattens narrow peaks."
        ),
        preprocessing.WaveletDenoise: QCoreApplication.translate("Steps", "Removes noise and keeps sharp peaks."),
        preprocessing.Baseline: QCoreApplication.translate(
            "Steps", "Subtracts the background. A stiffer one bends less."
        ),
        preprocessing.Snv: QCoreApplication.translate("Steps", "Evens out thick and thin pellets. It has no settings."),
        preprocessing.Emsc: QCoreApplication.translate(
            "Steps", "Matches thickness and baseline to the mean spectrum. Order 0 is MSC."
        ),
        preprocessing.Derivative: QCoreApplication.translate(
            "Steps", "Removes the baseline and parts overlapping bands."
        ),
    }.get(kind, "")


def _field_title(name: str) -> str:
    return {
        "low": QCoreApplication.translate("Steps", "From"),
        "high": QCoreApplication.translate("Steps", "To"),
        "window": QCoreApplication.translate("Steps", "Window"),
        "order": QCoreApplication.translate("Steps", "Polynomial order"),
        "derivative": QCoreApplication.translate("Steps", "Derivative"),
        "wavelet": QCoreApplication.translate("Steps", "Wavelet"),
        "levels": QCoreApplication.translate("Steps", "Levels"),
        "method": QCoreApplication.translate("Steps", "Algorithm"),
        "stiffness": QCoreApplication.translate("Steps", "Stiffness"),
    }.get(name, name.capitalize())


class StepEditor(QWidget):
    edited = Signal(object, str)  # the new step, and the field that changed

    def __init__(self) -> None:
        super().__init__()
        self.editors: dict[str, Editor] = {}
        self._step: Step | None = None
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)

    def show_step(self, step: Step | None) -> None:
        """The form stays, with the keyboard in it, while the kind of step does."""
        if type(step) is not type(self._step):
            self._build(step)
        self._step = step
        for name, editor in self.editors.items():
            with QSignalBlocker(editor):
                if isinstance(editor, QComboBox):
                    editor.setCurrentText(getattr(step, name))
                elif editor.value() != getattr(step, name):
                    editor.setValue(getattr(step, name))

    def _build(self, step: Step | None) -> None:
        self.editors = {}
        while self._form.rowCount():
            self._form.removeRow(0)
        if step is None:
            return
        self._form.addRow(Label(purpose(type(step)), "muted", wrap=True))
        described = inspect.type_info(type(step))
        assert isinstance(described, inspect.StructType)
        for field in described.fields:
            noted = field.type if isinstance(field.type, inspect.Metadata) else inspect.Metadata(field.type)
            kind, extra = noted.type, noted.extra or {}
            if not extra.get("learned"):
                self.editors[field.name] = self._editor(field.name, kind, extra)
                self._form.addRow(_field_title(field.name), self.editors[field.name])

    def _editor(self, name: str, kind: inspect.Type, extra: dict) -> Editor:
        if isinstance(kind, inspect.LiteralType):
            choice = QComboBox()
            choice.addItems([str(value) for value in kind.values])
            choice.currentTextChanged.connect(lambda value: self._change(name, value))
            return choice
        assert isinstance(kind, inspect.IntType | inspect.FloatType) and kind.ge is not None and kind.le is not None
        number: QSpinBox | QDoubleSpinBox
        if isinstance(kind, inspect.IntType):
            number = QSpinBox(minimum=kind.ge, maximum=kind.le, singleStep=2 if extra.get("odd") else 1)
        else:
            step = 10 if kind.le - kind.ge > WIDE_RANGE else 0.5
            number = DecimalBox(decimals=1, minimum=kind.ge, maximum=kind.le, singleStep=step)
        number.setSuffix(f" {extra['unit']}" if "unit" in extra else "")
        number.setKeyboardTracking(False)  # a half-typed number is not a setting
        number.valueChanged.connect(lambda value: self._change(name, value | 1 if extra.get("odd") else value))
        return number

    def _change(self, name: str, value: object) -> None:
        assert self._step
        self.edited.emit(structs.replace(self._step, **{name: value}), name)
