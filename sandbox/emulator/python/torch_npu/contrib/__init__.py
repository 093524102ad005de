"""The vendor's aids for porting."""
