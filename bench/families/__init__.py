# SPDX-License-Identifier: LGPL-2.1-or-later
"""One module a filter family, each with a list ROWS. bench/run finds them by file name."""
