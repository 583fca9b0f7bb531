kind: resnet18_slim
