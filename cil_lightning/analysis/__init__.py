"""The two analyses of "A Tale of Two CILs" (He et al., CVPRW 2021), from a finished run."""
