# SPDX-License-Identifier: LGPL-2.1-or-later
"""Trains the net that steers dehaze. docs/dehaze-method.md says how to run it."""
