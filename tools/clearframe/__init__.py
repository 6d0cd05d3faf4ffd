# SPDX-License-Identifier: LGPL-2.1-or-later
"""The pieces of the dehaze and dehaze-fleet tools. They use only the standard library."""
