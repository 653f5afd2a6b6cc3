#!/bin/sh
exec node "${0%/*}/mindforge.cjs" "$@"
