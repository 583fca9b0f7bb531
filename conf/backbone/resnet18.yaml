kind: resnet18
