# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores dehazing against ground truth."""
