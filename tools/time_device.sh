#!/usr/bin/env bash
# Times the paper's depth network, the shipped model and batched offline work on the device $1, with no outside data.
# $2 is the number of frames for each.
set -euo pipefail
device=$1 frames=${2:-40}
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# A network's time does not depend on its weights, so a few steps on the shipped model's answers will do.
hough-pose estimate sample/000_depth.png --labels "$scratch/own"
hough-pose-train train paper-depth --data "$scratch/own" --out "$scratch/paper" --minutes 0.05 --set "device=$device"
echo "The paper's depth network:"
hough-pose bench sample --model "$scratch/paper/model" --device "$device" --frames "$frames"

mkdir "$scratch/photos"
for number in $(seq $((10 * frames))); do cp sample/photo/astronaut.jpg "$scratch/photos/$number.jpg"; done
for one in $(printf '%s\n' cpu "$device" | uniq); do
  for input in sample sample/photo; do hough-pose bench "$input" --device "$one" --frames "$frames"; done
  echo "$((10 * frames)) photos on $one:"
  time hough-pose estimate "$scratch/photos" --device "$one" --output "$scratch/$one.csv"
done
