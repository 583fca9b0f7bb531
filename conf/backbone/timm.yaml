kind: timm
name: resnet18.a1_in1k
pretrained: true
