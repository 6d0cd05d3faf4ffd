# SPDX-License-Identifier: LGPL-2.1-or-later
"""The motion verb: from two images to a map of velocities."""
