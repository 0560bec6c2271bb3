"""The groups into which applicants fall for reject inference."""

from enum import StrEnum


class ApplicantGroup(StrEnum):
    ACCEPTS = "Accepts"
    NOT_TAKEN_UP = "Approved, not taken up"
    UNLABELLED = "Approved, with no label"
    REJECTS = "Rejects"
    TESTED = "Rejects covered by test lending"
    OUTSIDE = "Rejects outside the samples"
    POLICY = "Policy and fraud declines"
