# SPDX-License-Identifier: LGPL-2.1-or-later
"""The quality of denoise and stabilize, beside their peers."""
