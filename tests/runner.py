from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback


class Refused(Exception):
    pass


class Results(dict):
    log = ""


class Feedback(QgsProcessingFeedback):
    def __init__(self, cancel_at):
        super().__init__()
        self.lines, self.errors = [], []
        self.progressChanged.connect(lambda percent: percent >= cancel_at and self.cancel())

    def pushInfo(self, text):
        self.lines.append(text)

    def pushWarning(self, text):
        self.lines.append(text)

    def reportError(self, text, fatal=False):
        self.errors.append(text)


def as_text(value):
    if isinstance(value, list):
        return [as_text(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def run_algorithm(algorithm, context=None, cancel_at=101, **parameters):
    if isinstance(algorithm, str):
        algorithm = QgsApplication.processingRegistry().createAlgorithmById(algorithm)
    feedback, context = Feedback(cancel_at), context or QgsProcessingContext()
    values, ok = algorithm.run({k: as_text(v) for k, v in parameters.items()}, context, feedback)
    if not ok:
        message = "\n".join(feedback.errors)
        assert "Traceback" not in message, message
        raise Refused(message)
    results = Results(values)
    results.log = "\n".join(feedback.lines)
    return results
