"""The Gradio interface that the Space and `apprating demo` serve."""
