# SPDX-License-Identifier: LGPL-2.1-or-later
"""dehaze-fleet: cut the work into jobs, hand them to GNU parallel, and join the results."""
