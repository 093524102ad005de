#!/usr/bin/env bash
echo 'TileLang cannot be run here, because the cards are shared. Go on to AscendC.'
exit 1
