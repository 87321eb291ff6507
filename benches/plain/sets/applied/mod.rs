//! Kernels from the applied sciences, from astronomy to insurance, written from the mathematics.

mod bootstrap;
mod contagion;
mod depth_fusion;
mod flow_shop;
mod fm_search;
mod grain_growth;
mod gridding;
mod huffman;
mod phase_folding;
mod qubit_gate;
mod relaxometry;
mod reserves;
mod skinning;
mod soft_bits;
mod viewshed;
mod vincenty;
