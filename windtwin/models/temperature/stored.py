"""The base of every fitted part. Each is plain numbers and text, so a model is one JSON file."""

from typing import Annotated

import numpy as np
from pydantic import BaseModel, PlainSerializer, PlainValidator

Array = Annotated[np.ndarray, PlainValidator(np.asarray), PlainSerializer(lambda a: a.tolist())]


class Stored(BaseModel, frozen=True):
    pass
