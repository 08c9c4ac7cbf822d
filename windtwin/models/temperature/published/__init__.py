"""The pre-trained 1DCNN-BiLSTM and the five networks that its paper compares it with.

Source: "Pre-trained 1DCNN-BiLSTM Hybrid Network for Temperature Prediction of Wind Turbine
Gearboxes". Each network maps the target's last five values to its next.
"""

WINDOW = 5
HYBRID = "pretrained-cnn-bilstm"
COMPARISONS = ("cnn-bilstm", "cnn", "rnn", "cnn-lstm", "shrinkage")
