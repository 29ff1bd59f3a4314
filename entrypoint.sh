#!/bin/bash
# bash, because dash drops variables with a hyphen in their name, such as INPUT_MIN-SCORE.
export MCPSCORE_IN_CONTAINER=true
# tini reaps what a server leaves behind and passes on the signals of a cancelled job.
exec tini -s -- mcpscore action "$@"
