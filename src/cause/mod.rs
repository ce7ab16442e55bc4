//! Links changes to their roots and names each root's cause.
