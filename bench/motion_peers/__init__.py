# SPDX-License-Identifier: LGPL-2.1-or-later
"""Accuracy and time of blockmatch and its peers, on the same pairs."""
