#!/bin/sh
# Why is a scattered read slower on a GTX 470 than on a GTX 280, and why does a texture beat
# global and constant memory?
set -eu
for card in gtx280 gtx470; do
    lanewise explain 'a[rand(x) % 16000]' --threads 65536 --card $card
done
