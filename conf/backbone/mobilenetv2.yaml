kind: mobilenetv2
