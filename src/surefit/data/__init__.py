"""From files, frames and arrays to blocks of centred, scaled and expanded rows."""
