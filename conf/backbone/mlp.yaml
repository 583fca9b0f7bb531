kind: mlp
widths: [400, 400]
