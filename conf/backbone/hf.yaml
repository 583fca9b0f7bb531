# A ViT, DINOv2, CLIP or SigLIP model, by its name on the Hugging Face Hub or by its folder.
kind: hf
name: facebook/dinov2-small
pretrained: true
