"""From a subject, such as a result or a sweep, to its document.

The subject's class names a module in `REPORT`, and that module exposes `document(subject)`.
"""

from fracverify import plugins
from fracverify.errors import InputError
from fracverify.reports.document import Document


def document_of(subject: object) -> Document:
    if isinstance(subject, Document):
        return subject
    if not isinstance(subject, plugins.Displayable):
        raise InputError(
            "has no report", value=subject, remedy="Give a model, a lemma, a result of fracverify, or a path."
        )
    package, _, name = subject.REPORT.rpartition(".")
    document: Document = plugins.load(package or "reports", name.replace("_", "-")).document(subject)
    return document
