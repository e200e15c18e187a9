"""Parts that both papers use: the pyramid, the critic, the training loop and resumable learning."""
