"""The PDF documents: content, layout, signing and verification."""
