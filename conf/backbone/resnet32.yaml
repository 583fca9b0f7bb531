kind: resnet32
