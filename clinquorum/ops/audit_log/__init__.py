"""Reading the audit log: as sentences, filtered, and as a file. `clinquorum.core.audit` writes it."""
