// The argument of every native peer. Arrays are dense, and on the device for a CUDA peer.
#pragma once

struct Call {
  const void *inputs[3];  // NOLINT(modernize-avoid-c-arrays): native.py declares the same layout
  void *output;
  void *scratch;  // room for a few images
  int width, height, output_width, output_height, iterations, threads;
};

// Defines a peer, which returns zero or its library's status.
#define PEER(name) extern "C" int peer_##name(const Call &call)
