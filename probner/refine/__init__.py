"""The BiLSTM-CRF taggers and the policy-gradient instance selector."""
