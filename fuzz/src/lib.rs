//! What the cargo-fuzz targets share.
