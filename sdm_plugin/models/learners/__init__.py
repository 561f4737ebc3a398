"""The registry of learners. Adding one is a file here and a line below."""

from . import glm

LEARNERS = {learner.name: learner for learner in (glm.GLM,)}
DEFAULT_MODELS = ("GLM",)
