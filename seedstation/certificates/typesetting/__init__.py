"""What the PDF documents share: fonts, text and tables, charts, the page frame and PDF/A."""
