"""Published image networks, with their depths and widths, to be measured in 1-D against ECA-DenseNet."""

from torch import nn

from seedstation.networks.parts import Parts
from seedstation.networks.stock import deep, inception, mobile

STOCK = {
    "densenet121": deep.densenet121,
    "resnet50": deep.resnet50,
    "mobilenetv3": mobile.mobilenet_v3,
    "inceptionv3": inception.inception_v3,
    "ghostnet": mobile.ghostnet,
    "googlenet": inception.googlenet,
}


def stock_network(name: str, channels: int, classes: int) -> nn.Module:
    return STOCK[name](Parts(1, nn.BatchNorm1d), channels, classes)
