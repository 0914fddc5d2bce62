import pytest

from pykeen_nested import Predictor
from pykeen_nested.storage import TrainedModel
from tests.helpers import random_model


@pytest.fixture
def predictor_of():
    def build(name, training, *held_out):
        return Predictor(TrainedModel.of(random_model(name, training), training, held_out))

    return build
